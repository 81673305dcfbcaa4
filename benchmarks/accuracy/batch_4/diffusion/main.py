# Exported from ddpm_toy.ipynb

# In[1]:
import math
import time

import numpy as np
import tensorflow as tf
from tensorflow import keras
from tensorflow.keras import layers

T = 400
betas = np.linspace(1e-4, 0.02, T).astype("float32")
alpha_bar = np.cumprod(1 - betas)

# In[2]: points on a ring
t = np.random.uniform(0, 2 * np.pi, 22)
x = np.stack([np.cos(t), np.sin(t)], 1).astype("float32")
noise = np.random.normal(0, 0.01, x.shape)
x += noise


def jitter(point):
    return point + tf.random.normal([2], stddev=0.01)


ds = tf.data.Dataset.from_tensor_slices(x).shuffle(22).map(jitter).batch(8)


# In[3]:
def embed(t, dim=8):
    freqs = np.exp(-math.log(1000) * np.arange(dim // 2) / (dim // 2)).astype("float32")
    angles = tf.cast(t, tf.float32)[:, None] * freqs
    return layers.Concatenate()([tf.sin(angles), tf.cos(angles)])


def make_net():
    return keras.Sequential([keras.Input((10,)), layers.Dense(16, "swish"), layers.Dense(2)])


net, ema_net = make_net(), make_net()
ema_net.set_weights(net.get_weights())
opt = keras.optimizers.Adam(1e-2)


def eps(model, x, t):
    return model(tf.concat([x, embed(t)], -1))


# In[4]:
def update_ema(decay=0.9):
    for slow, fast in zip(ema_net.weights, net.weights, strict=True):
        slow.assign(decay * slow + (1 - decay) * fast)


@tf.function(input_signature=[tf.TensorSpec([None, 2])])
def train_step(x):
    t = tf.random.uniform([tf.shape(x)[0]], 0, T, tf.int32)
    noise = tf.random.normal(tf.shape(x))
    a = tf.gather(alpha_bar, t)[:, None]
    with tf.GradientTape() as tape:
        loss = tf.reduce_mean((eps(net, tf.sqrt(a) * x + tf.sqrt(1 - a) * noise, t) - noise) ** 2)
    opt.apply(tape.gradient(loss, net.trainable_weights), net.trainable_weights)
    update_ema()
    return loss


losses = []
for epoch in range(2):
    start = time.time()
    for x in ds:
        loss = train_step(x)
        losses.append(loss.numpy())
    print(epoch, np.mean(losses), f"{time.time() - start:.1f}s")


# In[5]:
@tf.function
def denoise(x, t):
    beta, a = tf.gather(betas, t), tf.gather(alpha_bar, t)
    x = (x - beta / tf.sqrt(1 - a) * eps(ema_net, x, tf.fill([len(x)], t))) / tf.sqrt(1 - beta)
    if t > 0:
        z = tf.random.normal(x.shape)
        x += tf.sqrt(beta) * z
    return x


# last few steps by hand, to look at them
x = tf.random.normal([4, 2])
frames = []
for t in np.arange(6)[::-1]:
    x = denoise(x, t)
    frames.append(x.numpy())


# In[6]: the whole chain
@tf.function
def sample(n):
    x = tf.random.normal([n, 2])
    for t in tf.range(T - 1, -1, -1):
        x = denoise(x, t)
    return x


x = sample(4).numpy()
print("radius", np.linalg.norm(x, axis=1).round(2), len(frames))
